FROM localhost/unearned-test-base
COPY slug.py pytest.ini /app/
RUN useradd --create-home agent && chown -R agent /app
