# Becomes the agent. That is $installed if there is one, and otherwise the file of
# $size bytes with the SHA-256 $sum, which is asked for if the cache lacks it
# and it is not to be seen at $original.
fail() {
	echo "$*" >&2
	exit 1
}
say() {
	printf '\nrdmactl-shell %s\n' "$*"
}
intact() {
	[ -f "$1" ] && [ "$(sha256sum <"$1")" = "$sum  -" ]
}
private() {
	dir=$1/rdmactl-agents-$(id -u)
	(umask 077 && mkdir -p -- "$dir") && [ ! -h "$dir" ] && [ -O "$dir" ] && chmod 700 -- "$dir"
}

export "$run" "$share"
if [ -n "$installed" ]; then
	command -v -- "$installed" >/dev/null || fail "agent_path: there is no program $installed"
	say start
	exec "$installed" agent
fi

for tool in sha256sum head mktemp; do
	command -v $tool >/dev/null || fail "shipping the agent needs $tool there; install it, or name an installed rdmactl with agent_path"
done
if [ -n "$cache" ]; then
	private "$cache"
else
	private "${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}" 2>/dev/null || private "${TMPDIR:-/tmp}"
fi || fail "$dir is not a directory of this user's own; name another place with cache_dir"

file=$dir/agent-$sum
if ! intact "$file"; then
	# Others may be sending the same file to the same directory.
	part=$(mktemp "$dir/agent-part.XXXXXX") || exit 1
	trap 'rm -f -- "$part"' EXIT
	trap 'exit 1' HUP INT TERM PIPE
	if ! { [ "$(uname -sm)" = "$platform" ] && [ -f "$original" ] && head -c "$size" <"$original" >"$part" && intact "$part"; } 2>/dev/null; then
		say send "$(uname -sm)"
		head -c "$size" >"$part" || fail "the agent could not be written to $dir; name another place with cache_dir"
		intact "$part" || fail "the agent was damaged or cut short on its way: its SHA-256 is wrong"
	fi
	chmod 700 -- "$part" && mv -f -- "$part" "$file" || exit 1
	trap - EXIT HUP INT TERM PIPE
	find "$dir" -name 'agent-*' -mtime +7 -exec rm -f {} + 2>/dev/null
fi
touch -c -- "$file"
say start
exec "$file" agent
