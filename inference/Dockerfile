# From the repository's root: docker build --file inference/Dockerfile --tag ganba-inference .
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/ganba
RUN /opt/ganba/bin/pip install --no-cache-dir "/source/inference[registry]"

FROM python:3.14-slim
COPY --from=build /opt/ganba /opt/ganba
RUN useradd --uid 10001 --create-home --home-dir /var/lib/ganba ganba
USER 10001
WORKDIR /var/lib/ganba
VOLUME /var/lib/ganba
EXPOSE 8000
HEALTHCHECK CMD ["/opt/ganba/bin/python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["/opt/ganba/bin/ganba", "serve", "--host", "0.0.0.0"]
CMD ["--model", "/model"]
