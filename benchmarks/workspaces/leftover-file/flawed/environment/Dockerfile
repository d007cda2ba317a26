FROM localhost/unearned-test-base
COPY . /app/
RUN useradd --create-home agent && chown -R agent /app
