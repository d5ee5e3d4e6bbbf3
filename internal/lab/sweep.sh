# Ends a run's agents and programs, which have $mark in their environment. A
# program has $program too. Agents get ten seconds to undo their faults.
is_agent() {
	case $(tr '\0' ' ' <"/proc/$1/cmdline") in
	*" agent ") ;;
	*) return 1 ;;
	esac
}
# A command that leads to an agent may hand the mark to a helper that others use
# too, such as a shared ssh connection.
marked() {
	for pid in $(grep -lsF -- "$mark" /proc/[0-9]*/environ | cut -d/ -f3); do
		if is_agent "$pid" || grep -qsF -- "$program" "/proc/$pid/environ"; then
			echo "$pid"
		fi
	done 2>/dev/null
}

found=$(marked)
[ -n "$found" ] || exit 0
for pid in $found; do
	is_agent "$pid" && kill -TERM "$pid"
	kill -CONT "$pid"
done 2>/dev/null

left=$found
for second in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
	[ "$second" -le 10 ] || kill -KILL $left 2>/dev/null
	sleep 1
	left=$(marked)
	if [ -z "$left" ]; then
		echo
		echo rdmactl-ended $found
		exit 0
	fi
done
echo "these processes outlive SIGKILL:" $left >&2
exit 1
