# The program alone. The agent's folder, its models and its data are mounted: see docs/operation.md.
FROM python:3.14-slim-bookworm AS build

RUN apt-get update && apt-get install -y --no-install-recommends build-essential && rm -rf /var/lib/apt/lists/*

# Left on, GGML_NATIVE fits llama.cpp to the processor that builds the image, and it crashes on older ones.
# Off, it needs AVX2 on x86-64.
ENV CMAKE_ARGS="-DGGML_NATIVE=OFF -DCMAKE_PROJECT_INCLUDE=/source/llama.cmake"
WORKDIR /source
COPY constraints.txt deploy/llama.cmake ./
# In a layer of its own, since it compiles for minutes.
RUN python -m venv /opt/onrecord && /opt/onrecord/bin/pip install --no-cache-dir -c constraints.txt llama-cpp-python
COPY . .
RUN /opt/onrecord/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.14-slim-bookworm

RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data onrecord && install -d -o onrecord -m 700 /data && mkdir /agent
COPY --from=build /opt/onrecord /opt/onrecord

ENV PATH=/opt/onrecord/bin:$PATH ONRECORD_DATA=/data/agents ONRECORD_CACHE=/data/cache
USER onrecord
WORKDIR /agent
VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:7860/health/live', timeout=5)"]
ENTRYPOINT ["onrecord"]
CMD ["serve", "--host", "0.0.0.0"]
