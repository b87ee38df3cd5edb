# The tests make links with ip, and validate with xmllint.
DEBS += iproute2 libxml2-utils
