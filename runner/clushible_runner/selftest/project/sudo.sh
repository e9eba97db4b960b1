# shellcheck shell=sh
# Runs the command after sudo's options, as the same user.
while [ "$1" != /bin/sh ]; do shift; done
BECAME=yes exec "$@"
