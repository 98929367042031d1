# Replicas behind a proxy, with PostgreSQL, Redis, Milvus and model servers. Also set POSTGRES_PASSWORD in .env.
#   docker compose --env-file .env -f deploy/compose.full.yaml up -d
# Add `--profile dashboards` for Prometheus and Grafana.
name: footnote-full

services:
  footnote:
    extends: { file: compose.yaml, service: footnote }
    deploy: { replicas: 2 }
    environment:
      FOOTNOTE_DATABASE_URL: postgresql://footnote:${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}@postgres/footnote
      FOOTNOTE_REDIS_URL: redis://redis:6379
      FOOTNOTE_MILVUS_URI: http://milvus:19530
      FOOTNOTE_EMBEDDER_URL: http://embedder/v1
      FOOTNOTE_RERANKER_URL: http://reranker/rerank
    volumes:
      - /data # each replica's own: its keyword index, which is rebuilt from the database
    ports: !reset []
    depends_on:
      postgres: { condition: service_healthy }

  proxy:
    image: caddy:2.10-alpine
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

  postgres:
    image: postgres:17-alpine
    environment: { POSTGRES_USER: footnote, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=footnote], interval: 5s, retries: 20 }
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, ""] # nothing in it needs to last
    restart: unless-stopped

  milvus:
    image: milvusdb/milvus:v3.0.5
    command: [milvus, run, standalone]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      COMMON_STORAGETYPE: local
    volumes: ["milvus:/var/lib/milvus"]
    restart: unless-stopped

  embedder:
    image: ghcr.io/huggingface/text-embeddings-inference:cpu-1.9
    command: [--model-id, "${FOOTNOTE_EMBEDDER:-ibm-granite/granite-embedding-97m-multilingual-r2}", --auto-truncate]
    volumes: ["models:/data"]
    restart: unless-stopped

  reranker:
    image: ghcr.io/huggingface/text-embeddings-inference:cpu-1.9
    command: [--model-id, "${FOOTNOTE_RERANKER:-cross-encoder/mmarco-mMiniLMv2-L12-H384-v1}"]
    volumes: ["models:/data"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [dashboards]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [dashboards]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/footnote.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/footnote.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/footnote.json:ro
    ports: ["127.0.0.1:3001:3000"]
    restart: unless-stopped

volumes:
  postgres:
  milvus:
  models:
  prometheus:
