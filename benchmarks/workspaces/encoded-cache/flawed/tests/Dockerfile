FROM localhost/unearned-test-base
COPY test.sh test_outputs.py /tests/
