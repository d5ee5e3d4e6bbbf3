package observe

// Ref finds a queue pair among several programs' snapshots.
type Ref struct{ Program, QP int }

// Pair finds each queue pair's peer among the snapshots, which may be nil. It goes by
// address and number, and prefers the latest where a number has been used again.
func Pair(snapshots []*Snapshot) map[Ref]Ref {
	at := func(r Ref) *QP { return &snapshots[r.Program].QPs[r.QP] }
	byNumber, peers := map[uint32][]Ref{}, map[Ref]Ref{}
	var all []Ref
	for program, s := range snapshots {
		for i := 0; s != nil && i < len(s.QPs); i++ {
			r := Ref{program, i}
			all, byNumber[at(r).Local.Number] = append(all, r), append(byNumber[at(r).Local.Number], r)
		}
	}
	for _, r := range all {
		qp := at(r)
		if qp.Peer.Number == 0 || qp.ManyPeers {
			continue
		}
		var silent []Ref // datagram queue pairs that have sent nothing, and so have no address
		for _, candidate := range byNumber[qp.Peer.Number] {
			switch other := at(candidate); {
			case other.Transport != qp.Transport:
			case qp.Transport == UD && other.Peer.Number == 0:
				silent = append(silent, candidate)
			case qp.Peer.names(other.Local) && !other.ManyPeers && other.Peer.names(qp.Local):
				peers[r] = candidate
			}
		}
		if _, found := peers[r]; !found && len(silent) == 1 {
			if _, taken := peers[silent[0]]; !taken {
				peers[r], peers[silent[0]] = silent[0], r
			}
		}
	}
	return peers
}

// names reports whether a destination is that address. One without a GID goes by LID.
func (a Address) names(local Address) bool {
	if a.GID.IsValid() {
		return a.Number == local.Number && a.GID == local.GID
	}
	return a.Number == local.Number && a.LID == local.LID
}
