# One container, with SQLite and Milvus Lite. From the repository's root, with an absolute FOOTNOTE_DOCS in .env:
#   docker compose --env-file .env -f deploy/compose.yaml up -d
name: footnote

services:
  footnote:
    build: { context: .., dockerfile: deploy/Dockerfile }
    env_file: ../.env
    environment: { FOOTNOTE_DOCS: /docs, FOOTNOTE_DATA_DIR: /data, FOOTNOTE_HOST: 0.0.0.0, PORT: "3000" }
    volumes:
      - data:/data
      - type: bind
        source: ${FOOTNOTE_DOCS:?Set it in .env, to the absolute path of the documents}
        target: /docs
        read_only: true
        bind: { create_host_path: false } # a mistyped path must not become an empty folder
    ports: ["127.0.0.1:3000:3000"]
    init: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 30s # it finishes the replies under way

volumes:
  data:
