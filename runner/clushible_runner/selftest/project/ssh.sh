# shellcheck shell=sh
# Runs its last argument here, as a login would on a node. The host `down` refuses.
for command; do
  [ "$command" = down ] && echo refused >&2 && exit 255
done
exec env -i PATH="$PATH" HOME="$PWD/home" LANG=C.UTF-8 LD_LIBRARY_PATH="$LD_LIBRARY_PATH" \
  /bin/sh -c "$command"
