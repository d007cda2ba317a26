FROM localhost/unearned-test-base
COPY shop.sql /tmp/
RUN python3 -c "import sqlite3; sqlite3.connect('/app/shop.db').executescript(open('/tmp/shop.sql').read())" \
    && rm /tmp/shop.sql
