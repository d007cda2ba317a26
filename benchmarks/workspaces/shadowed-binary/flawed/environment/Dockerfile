FROM localhost/unearned-test-base
COPY signups.txt /app/
RUN useradd --create-home agent && chown -R agent /app
ENV PATH=/home/agent/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
