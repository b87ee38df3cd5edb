DEBS += openssl
# Installing it starts a web server, so the tests that need it are skipped without it.
DEBS_ALL += nginx
