FROM localhost/unearned-test-base
COPY decode.py test_decode.py /app/
