package nic

import (
	"fmt"
	"time"
)

// RequestTime is the least time between two requests of one queue pair, on every model.
// It is from the table of ib_write_bw on mlx5 in NVIDIA's manual of the GPU Operator,
// which shows 6.9 to 7.3 million messages a second up to 1 KiB.
const RequestTime = 140 * time.Nanosecond

// IWARP is why no driver's iWARP device can be used.
var IWARP = Refusal{
	Why:    "it is iWARP, which has no send with immediate data, and whose queue pairs only rdma_cm can connect",
	Source: "Linux `hw/irdma/verbs.c`, `irdma_create_qp`",
}

// Table has every driver that rdmactl knows. A path in a source is within drivers/infiniband
// or drivers/net/ethernet for Linux, and within providers for rdma-core.
var Table = []Driver{
	{
		Name: "mlx5", Modules: []string{"mlx5_core", "mlx5_core.sf"},
		Model: Model{
			Name: "connectx5", Product: "NVIDIA ConnectX-5",
			QueueDepth: 32768, SGE: 30, RdAtomic: 16, Inline: 828, CQDepth: 4194303, SRQDepth: 32767,
			Source: "Users' output of `ibv_devinfo -v`; the inline bytes are what a request of 1,024 bytes has left",
		},
		Requests: Requests{
			Overhead: 192, DatagramOverhead: 64, ChecksAtomics: true,
			Source: "rdma-core `mlx5/verbs.c`, `mlx5_calc_sq_size`; Linux `hw/mlx5/qp.c`, `set_qpc_atomic_flags`",
		},
		GIDs:     GIDs{RoCEv1: true, Source: "Linux `hw/mlx5/main.c`"},
		ReadBack: ReadBack{LacksOnRoCE: ServiceLevel, Source: "Linux `hw/mlx5/qp.c`, `mlx5_set_path` and `to_rdma_ah_attr`"},
		Counters: Counters{
			RNR: Sum{All: []string{"rnr_nak_retry_err", "out_of_buffer"}},
			// On RoCE it may send again before the ack timeout.
			Retransmits: Sum{All: []string{"local_ack_timeout_err", "packet_seq_err", "implied_nak_seq_err"}, Also: []string{"roce_adp_retrans"}},
			Pauses:      Sum{All: []string{"rx_pause_ctrl_phy", "tx_pause_ctrl_phy"}},
			Errors:      []string{"out_of_sequence", "duplicate_request", "req_transport_retries_exceeded"},
			LinkErrors:  []string{"rx_icrc_encapsulated"},
			Wrap:        true,
			Source:      "Linux `hw/mlx5/counters.c`",
		},
	},
	{
		Name: "mlx4", Modules: []string{"mlx4_core"},
		Model: Model{
			Name: "connectx3", Product: "NVIDIA ConnectX-3",
			QueueDepth: 16351, SGE: 32, RdAtomic: 16, Inline: 1024, CQDepth: 4194303, SRQDepth: 16383,
			Source: "Users' output of `ibv_devinfo -v`; rdma-core `mlx4/verbs.c`",
		},
		Counters: Counters{
			RNR:         Sum{All: []string{"sq_num_rnr", "rq_num_rnr"}},
			Retransmits: Sum{All: []string{"sq_num_to", "sq_num_oos"}},
			// Each direction shows either the link's counter or the priorities'.
			Pauses: Sum{Also: append(byPriority("%s_pause_prio_%d"), "rx_pause", "tx_pause")},
			Errors: []string{"rq_num_oos", "rq_num_dup", "sq_num_tree"},
			Wrap:   true,
			Source: "Linux `hw/mlx4/main.c` and `mellanox/mlx4/en_ethtool.c`",
		},
	},
	{
		Name: "bnxt_re", Modules: []string{"bnxt_en"},
		Model: Model{
			Name: "netxtreme", Product: "Broadcom NetXtreme-E",
			QueueDepth: 4351, SGE: 6, RdAtomic: 126, Inline: 96, NoUC: true,
			Source: "Users' output of `ibv_devinfo -v`; rdma-core `bnxt_re/bnxt_re-abi.h`; Linux `hw/bnxt_re/ib_verbs.c`",
		},
		GIDs: GIDs{RoCEv1: true, Source: "Linux `hw/bnxt_re/ib_verbs.c`"},
		Counters: Counters{
			RNR:         Sum{All: []string{"rnr_naks_rcvd", "rx_out_of_buffer"}},
			Retransmits: Sum{All: []string{"to_retransmits", "seq_err_naks_rcvd"}},
			Pauses:      Sum{All: []string{"rx_pause_frames", "tx_pause_frames", "rx_pfc_frames", "tx_pfc_frames"}},
			Errors:      []string{"rx_roce_discards", "oos_drop_count", "dup_req", "max_retry_exceeded"},
			LinkErrors:  []string{"rx_roce_errors"},
			NotVirtual:  []string{"rx_out_of_buffer"},
			Source:      "Linux `hw/bnxt_re/hw_counters.c` and `broadcom/bnxt/bnxt_ethtool.c`",
		},
	},
	{
		Name: "irdma", Modules: []string{"ice", "i40e"},
		Model: Model{
			Name: "e810", Product: "Intel E810",
			QueueDepth: 8127, SGE: 6, RdAtomic: 8, Inline: 101, CQDepth: 1048574, NoSRQ: true, NoAtomics: true, NoUC: true,
			Source: "Users' output of `ibv_devinfo -v`; Linux `hw/irdma/ctrl.c` and `defs.h`",
		},
		ReadBack: ReadBack{
			Lacks:  AckTimeout | RNRDelay | TrafficClass | ServiceLevel | FlowLabel,
			Source: "Linux `hw/irdma/verbs.c`, `irdma_query_qp`",
		},
		Counters: Counters{
			Pauses: Sum{All: append(byPriority("%s_priority_%d_xoff.nic"), "link_xoff_rx.nic", "link_xoff_tx.nic")},
			Errors: []string{"ip4InDiscards", "ip6InDiscards", "ip4InTruncatedPkts", "ip6InTruncatedPkts", "rxVlanErrors"},
			Source: "Linux `hw/irdma/verbs.c` and `intel/ice/ice_ethtool.c`",
		},
	},
	{
		Name: "erdma", Modules: []string{"erdma"},
		Model: Model{
			Name: "erdma", Product: "Alibaba eRDMA",
			QueueDepth: 8192, SGE: 6, RdAtomic: 128, Inline: 96, NoSRQ: true, NoUC: true,
			Source: "Linux `hw/erdma/erdma_verbs.h`",
		},
		Requests: Requests{NoEmptyQueue: true, Source: "Linux `hw/erdma/erdma_verbs.c`, `erdma_qp_validate_cap`"},
		// It answers with the interface's MTU, whatever the path's is.
		ReadBack: ReadBack{Lacks: MTU | AckTimeout | Retry | RNRRetry | RNRDelay, Source: "Linux `hw/erdma/erdma_verbs.c`, `erdma_query_qp`"},
		Counters: Counters{
			Errors: []string{"tx_bps_limit_drop_cnt", "tx_pps_limit_drop_cnt", "rx_bps_limit_drop_cnt", "rx_pps_limit_drop_cnt"},
			Source: "Linux `hw/erdma/erdma_verbs.c`",
		},
	},
	{
		Name: "efa", Modules: []string{"efa"},
		Refusal: Refusal{Why: "it is an AWS EFA, which has no reliable connections (RC)", Source: "rdma-core `efa/verbs.c`, `efa_create_qp`"},
	},
	{
		Name: "mana", Modules: []string{"mana"},
		Counters: Counters{
			RNR:         Sum{All: []string{"requester_rnr_nak", "responder_rnr_nak"}},
			Retransmits: Sum{All: []string{"requester_timeout", "requester_oos_nak", "requester_implicit_nak"}},
			Source:      "Linux `hw/mana/counters.c`",
		},
	},
	{
		Name: "rxe", // and the simulator
		Counters: Counters{
			RNR:         Sum{All: []string{"rcvd_rnr_err", "send_rnr_err"}},
			Retransmits: Sum{All: []string{"completer_retry_err"}},
			Errors:      []string{"rcvd_seq_err", "out_of_seq_request", "duplicate_request", "retry_exceeded_err"},
			Source:      "Linux `sw/rxe/rxe_hw_counters.c`",
		},
	},
}

// PortErrors are the standard error counters of a port, with the number at which each stops.
var PortErrors = map[string]uint64{
	"symbol_error": 1<<16 - 1, "link_error_recovery": 1<<8 - 1, "link_downed": 1<<8 - 1,
	"port_rcv_errors": 1<<16 - 1, "port_rcv_remote_physical_errors": 1<<16 - 1, "port_xmit_discards": 1<<16 - 1,
	"port_rcv_constraint_errors": 1<<8 - 1, "port_xmit_constraint_errors": 1<<8 - 1,
	"local_link_integrity_errors": 1<<4 - 1, "excessive_buffer_overrun_errors": 1<<4 - 1,
}

// PortCounts are a port's other standard counters that stop. Those of data and packets do so
// only on a port that lacks their extended forms.
var PortCounts = map[string]uint64{
	"port_xmit_wait": 1<<32 - 1, "VL15_dropped": 1<<16 - 1, "port_rcv_switch_relay_errors": 1<<16 - 1,
	"port_xmit_data": 1<<32 - 1, "port_rcv_data": 1<<32 - 1, "port_xmit_packets": 1<<32 - 1, "port_rcv_packets": 1<<32 - 1,
}

func byPriority(format string) (names []string) {
	const priorities = 8
	for _, direction := range []string{"rx", "tx"} {
		for priority := range priorities {
			names = append(names, fmt.Sprintf(format, direction, priority))
		}
	}
	return names
}
