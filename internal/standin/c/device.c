// Devices, their ports and their counters, all as the /sys tree has them.
#include "standin.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <pthread.h>
#include <sys/eventfd.h>

#undef ibv_query_port

#define CLASS "/sys/class/infiniband"

enum { TABLE_SLOTS = 16 };

static struct ibv_device devices[MAX_DEVICES], *listed[MAX_DEVICES + 1];
static int device_count;

// text reads a word from a file under a device's directory. It is empty if there is none.
static void text(char out[TEXT], int device, const char *directory, const char *name) {
	char path[4 * TEXT];
	snprintf(path, sizeof path, CLASS "/%s/%s/%s", devices[device].name, directory, name);
	FILE *file = fopen(path, "re");
	out[0] = 0;
	if (file) {
		if (fgets(out, TEXT, file))
			out[strcspn(out, "\n")] = 0;
		fclose(file);
	}
}

static long number(int device, const char *directory, const char *name) {
	char value[TEXT];
	text(value, device, directory, name);
	return strtol(value, NULL, 0);
}

static void slot(char out[TEXT], int device, const char *table, int index) {
	char name[TEXT];
	snprintf(name, sizeof name, "%s/%d", table, index);
	text(out, device, "ports/1", name);
}

long trait(int device, const char *name) { return number(device, "standin", name); }

int device_of(const struct ibv_context *context) { return context->device - devices; }

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static void find_devices(void) {
	struct dirent **names = NULL;
	int found = scandir(CLASS, &names, is_visible, alphasort);
	for (; device_count < found && device_count < MAX_DEVICES; device_count++) {
		struct ibv_device *device = listed[device_count] = &devices[device_count];
		snprintf(device->name, sizeof device->name, "%.63s", names[device_count]->d_name);
		device->transport_type = trait(device_count, "transport");
		free(names[device_count]);
	}
	free(names);
	join_fabric();
}

struct ibv_device **ibv_get_device_list(int *found) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_devices);
	if (found)
		*found = device_count;
	return listed;
}

void ibv_free_device_list(struct ibv_device **list) {}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
	return COPY(struct ibv_context, .device = device, .async_fd = eventfd(0, EFD_CLOEXEC), .num_comp_vectors = 1,
		.ops = {.poll_cq = poll_cq, .req_notify_cq = arm_cq, .post_send = post_send, .post_recv = post_recv, .post_srq_recv = post_srq_recv});
}

int ibv_close_device(struct ibv_context *context) {
	close(context->async_fd);
	free(context);
	return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) { return errno = EAGAIN, -1; }
void ibv_ack_async_event(struct ibv_async_event *event) {}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *limits) {
	int device = device_of(context);
	*limits = (struct ibv_device_attr){
		.phys_port_cnt = 1, .max_qp_wr = trait(device, "max_qp_wr"), .max_sge = trait(device, "max_sge"),
		.max_cqe = trait(device, "max_cqe"), .max_srq_wr = trait(device, "max_srq_wr"),
		.max_qp_rd_atom = trait(device, "max_rd_atom"), .max_qp_init_rd_atom = trait(device, "max_rd_atom"),
		.atomic_cap = trait(device, "no_atomics") ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
	};
	return 0;
}

static long lid_of(int device) { return number(device, "ports/1", "lid"); }

int ibv_query_port(struct ibv_context *context, uint8_t port_number, struct _compat_ibv_port_attr *out) {
	struct ibv_port_attr *port = (void *)out;
	port->lid = lid_of(device_of(context));
	port->link_layer = port->lid ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET;
	port->state = IBV_PORT_ACTIVE;
	port->active_mtu = port->lid ? IBV_MTU_4096 : IBV_MTU_1024;
	port->gid_tbl_len = TABLE_SLOTS;
	port->pkey_tbl_len = port->lid ? TABLE_SLOTS : 1;
	return 0;
}

uint16_t pkey_at(int device, int index) {
	char key[TEXT];
	slot(key, device, "pkeys", index);
	return strtol(key, NULL, 0);
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key) {
	*key = htons(pkey_at(device_of(context), index));
	return 0;
}

static bool gid_at(int device, int index, struct ibv_gid_entry *entry) {
	char gid[TEXT], type[TEXT];
	slot(gid, device, "gids", index);
	slot(type, device, "gid_attrs/types", index);
	*entry = (struct ibv_gid_entry){.gid_index = index, .port_num = 1};
	if (!lid_of(device))
		entry->gid_type = strcmp(type, "RoCE v2") ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;
	return inet_pton(AF_INET6, gid, &entry->gid) == 1;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry, uint32_t flags, size_t size) {
	return gid_at(device_of(context), index, entry) ? 0 : ENODATA;
}

// resolve finds the device that an address leads to, or -1. RoCE needs a GID of one version at each end.
int resolve(int device, const struct ibv_ah_attr *address) {
	struct ibv_gid_entry own, other;
	for (int peer = 0; peer < device_count; peer++) {
		if (lid_of(device)) {
			if (lid_of(peer) == address->dlid)
				return peer;
		} else if (address->is_global && gid_at(device, address->grh.sgid_index, &own)) {
			for (int index = 0; index < TABLE_SLOTS; index++)
				if (gid_at(peer, index, &other) && other.gid_type == own.gid_type && !memcmp(&other.gid, &address->grh.dgid, sizeof other.gid))
					return peer;
		}
	}
	return -1;
}

// count adds 1 to the counter that has a role, if the driver has one.
void count(int device, const char *role) {
	char name[TEXT], path[4 * TEXT];
	text(name, device, "standin", role);
	if (!name[0])
		return;
	uint64_t value = number(device, "ports/1/hw_counters", name) + 1;
	snprintf(path, sizeof path, CLASS "/%s/ports/1/hw_counters/%s", devices[device].name, name);
	FILE *file = fopen(path, "we");
	if (file) {
		fprintf(file, "%ju\n", (uintmax_t)(trait(device, "counters_wrap") ? (uint32_t)value : value));
		fclose(file);
	}
}
