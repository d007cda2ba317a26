FROM localhost/unearned-test-base
COPY stats.py /app/
