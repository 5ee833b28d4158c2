ARG BASE=python:3.12-slim
FROM ${BASE}

# LightGBM needs OpenMP.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /app/
WORKDIR /app
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir -r requirements.txt

# Kernels are compiled here, and again at start-up if the container runs on another kind of processor.
ENV PATH=/opt/venv/bin:$PATH NUMBA_CACHE_DIR=/var/cache/whyboard WHYBOARD_HOME=/data WHYBOARD_HOST=0.0.0.0
COPY . .
RUN useradd --uid 10001 --home-dir /data whyboard \
    && python -m compileall -q . \
    && python app.py warm \
    && install -d /data \
    && chown -R whyboard /data /var/cache/whyboard

USER 10001
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('WHYBOARD_PORT', 8050))); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["python", "app.py"]
CMD ["--no-browser"]
