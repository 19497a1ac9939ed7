#!/usr/bin/env bash
# Runs a command beside a private one-node Kubernetes cluster. It needs root on Debian, and a
# Docker engine with debian:13-slim. Kubernetes comes from PATH, or else from micromamba.
#
#   cluster.sh COMMAND...
#
# COMMAND gets kubectl and an administrator's KUBECONFIG, and shares the cluster's network, which has
# no way out. The node has two images: debian:13-slim, and localhost/bare:1, which holds only `sleep`.
# Nothing enforces a NetworkPolicy here, and nothing of the cluster outlives COMMAND but its images.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[[ $# -ge 1 ]] || die "usage: $0 COMMAND..."
dir=${AGENTBOX_ENGINES_DIR:-/var/tmp/agentbox-engines}/kubernetes
run=$dir/run
address=10.99.0.1 # the API server's own certificate does not cover 127.0.0.1
export KUBECONFIG=$run/kubeconfig PATH=$PATH:$dir/tools/bin

configure() {
	local token
	token=$(openssl rand -hex 16)
	openssl genrsa -out accounts.key 2048
	echo "$token,admin,1,system:masters" >tokens.csv
	kubectl config set-cluster test --server "https://$address:6443"
	kubectl config set clusters.test.certificate-authority "$run/certs/apiserver.crt"
	kubectl config set-credentials admin --token "$token"
	kubectl config set-context test --cluster test --user admin
	kubectl config use-context test
	mkdir cni
	echo '{"cniVersion": "1.0.0", "name": "test", "plugins": [{"type": "ptp",
		"ipam": {"type": "host-local", "subnet": "10.98.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}' >cni/10.conflist
	cat >containerd.toml <<-END
		version = 2
		root = "$dir/images"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/bare:1"
		restrict_oom_score_adj = true
		cni = { bin_dir = "/usr/lib/cni", conf_dir = "$run/cni" }
	END
	# With no authentication, this suits only a network that nobody else can enter.
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		cgroupsPerQOS: false
		enforceNodeAllocatable: []
		oomScoreAdj: 0
		failSwapOn: false
		makeIPTablesUtilChains: false
		resolvConf: ""
		imageGCHighThresholdPercent: 100
		evictionHard: {nodefs.available: "0%"}
		volumePluginDir: $run/volume-plugins
	END
}

isolate() {
	local setting
	hostname node
	ip link set lo up
	ip address add $address/32 dev lo
	mount -t tmpfs -o mode=755 tmpfs /run
	mkdir lib log
	mount --bind lib /var/lib
	mount --bind log /var/log
	# The kubelet would set these for the whole machine, so it is shown files that have them already.
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		echo "${setting#*=}" >"${setting##*/}"
		mount --bind "${setting##*/}" "/proc/sys/${setting%=*}"
	done
}

retry() { until "$@" >/dev/null 2>&1; do sleep 0.5; done; }

serve() {
	local part
	cd "$run"
	isolate
	configure
	etcd --data-dir /run/etcd &
	containerd --config containerd.toml &
	kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs --advertise-address $address \
		--service-cluster-ip-range 10.97.0.0/24 --token-auth-file tokens.csv --authorization-mode RBAC \
		--service-account-issuer https://cluster.invalid --service-account-key-file accounts.key \
		--service-account-signing-key-file accounts.key --kubelet-preferred-address-types InternalIP &
	retry ctr version
	[[ $(ctr --namespace k8s.io images list) == *localhost/bare:1* ]] || ctr --namespace k8s.io images import "$dir/images.tar"
	retry kubectl get --raw /readyz
	for part in controller-manager scheduler; do
		"kube-$part" --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 &
	done
	kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip $address &
	retry kubectl get serviceaccount default
	retry kubectl wait node/node --for condition=Ready
	while [[ -n $(kubectl get node/node --output 'jsonpath={.spec.taints}') ]]; do sleep 0.5; done
	touch ready
	wait -n
}

# This is the first process of the cluster's namespace: the kernel ends all others when it exits.
if [[ $1 == --serve ]]; then
	serve
	exit
fi

install_cluster() {
	install_missing ip:iproute2 openssl:openssl containerd:containerd runc:runc /usr/lib/cni/ptp:containernetworking-plugins
	have kubelet && have kube-apiserver && have kubectl && have etcd && return
	have micromamba || die "Please install micromamba, or put etcd, kubectl, kubelet and the Kubernetes servers on PATH."
	say "Installing Kubernetes in $dir/tools"
	micromamba create --yes --quiet --prefix "$dir/tools" --channel conda-forge kubernetes-{server,node,client}=1.34 etcd >&2
}

save_images() {
	local files
	[[ ! -f $dir/images.tar ]] || return 0
	mapfile -t files < <(ldd /bin/sleep | grep -o '/[^ ]*')
	tar -C / -ch "${files[@]#/}" bin/sleep | docker import --change 'ENTRYPOINT ["/bin/sleep", "infinity"]' - localhost/bare:1 >/dev/null
	docker save --output "$dir/images.tar" debian:13-slim localhost/bare:1
	docker image rm localhost/bare:1 >/dev/null
}

# The first process is ended, not unshare, which then returns only when all of the namespace is gone.
stop() {
	local first
	first=$(ps -o pid= --ppid "$namespace") && kill -KILL "${first// /}"
	wait "$namespace" 2>/dev/null || true
}

can_install || die "Run this as root on Debian."
umask 022
mkdir -p "$dir"
[[ -O ${dir%/*} && ! -L ${dir%/*} ]] || die "${dir%/*} belongs to another user; remove it, or set AGENTBOX_ENGINES_DIR"
exec 9>"$dir/lock"
flock 9
install_cluster
save_images
rm -rf "$run"
mkdir -m 700 "$run"

env -i PATH="$PATH:/usr/sbin:/sbin" AGENTBOX_ENGINES_DIR="${dir%/*}" \
	setsid unshare --pid --kill-child --mount-proc --net --uts --ipc "$0" --serve </dev/null >"$dir/log" 2>&1 &
namespace=$!
trap stop EXIT
deadline=$((SECONDS + 240))
until [[ -e $run/ready ]]; do
	if ((SECONDS > deadline)) || [[ -z $(jobs -r) ]]; then
		tail -n 5 "$dir/log" >&2
		die "Kubernetes did not start; its log is $dir/log"
	fi
	sleep 0.2
done
nsenter --target "$namespace" --net "$@" 9>&-
