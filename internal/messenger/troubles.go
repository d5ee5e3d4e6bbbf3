package messenger

// Troubles has the first trouble of each link that has had any, and that of the endpoint as a whole.
func (e *Endpoint) Troubles() (all []Trouble) {
	if e.trouble == nil {
		return nil
	}
	if e.ownTrouble != nil {
		all = append(all, *e.ownTrouble)
		all[0].Link = NoLink // datagram links stop together
	}
	for _, l := range e.links {
		if l.trouble != nil {
			all = append(all, *l.trouble)
		}
	}
	return all
}

// noteTrouble keeps the first of the endpoint, and the first of the link.
func (e *Endpoint) noteTrouble(t *Trouble) {
	own := &e.ownTrouble
	if t.Link != NoLink && e.socket == nil {
		own = &e.links[t.Link].trouble
	}
	for _, first := range []**Trouble{&e.trouble, own} {
		if *first == nil || (*first).Flush && !t.Flush {
			*first = t
		}
	}
}
