FROM proctor.local/demo:1
COPY test.sh /tests/test.sh
RUN chmod +x /tests/test.sh
