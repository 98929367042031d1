# From the repository's root: docker build -f deploy/Dockerfile -t footnote .
FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/footnote/bin:$PATH
WORKDIR /source
COPY deploy/requirements.txt .
# PyPI's torch would bring gigabytes of CUDA libraries. The CPU build satisfies the same pin.
RUN python -m venv /opt/footnote \
    && pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$(grep -o '^torch==[0-9.]*' requirements.txt)+cpu" \
    && pip install --no-deps --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY agent agent
COPY bot bot
COPY index index
RUN pip install --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home footnote && install -d -o footnote -g footnote -m 700 /data
COPY --from=build /opt/footnote /opt/footnote
ENV PATH=/opt/footnote/bin:$PATH FOOTNOTE_HOST=0.0.0.0 FOOTNOTE_DATA_DIR=/data HF_HOME=/data/models PORT=3000
USER 10001
WORKDIR /home/footnote
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client, os; web = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=5); web.request('GET', '/healthz'); assert web.getresponse().status == 200"]
CMD ["footnote", "serve"]
