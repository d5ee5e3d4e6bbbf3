#!/bin/bash
# Records what perftest prints on Soft-RoCE, as one archive on standard output:
#
#   rdmactl vm -- bash record.sh < commands > recorded.txt
#
# Each line of the input is a command, which both ends run.
port=18600
while read -r command; do
	# Under emulation, perftest calibrates its clock only by luck.
	for _ in 1 2 3; do
		port=$((port + 1))
		run() { timeout 12 stdbuf -oL $command -F -x 1 -p $port "$@" 2>&1 </dev/null; }
		run -d rxe0 >/tmp/server.$$ &
		for _ in $(seq 50); do grep -qi ":$(printf %x $port) " /proc/net/tcp* && break; sleep 0.1; done
		run -d rxe1 192.0.2.1 >/tmp/client.$$
		wait
		grep -q Correlation /tmp/client.$$ || break
	done
	for end in client server; do
		echo "-- $end: $command --"
		cat /tmp/$end.$$
	done
done
