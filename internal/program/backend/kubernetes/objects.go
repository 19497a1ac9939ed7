package kubernetes

import (
	"math"
	"path"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/program/backend/local"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	sandboxLabel = engine.LabelSandbox
	// createdAnnotation is the creator's time from before the Job existed.
	createdAnnotation = "agentbox.created"

	sandboxContainer = "sandbox"
	loaderContainer  = "loader"

	// pinnedDir holds the guest once more, for the commands that get its capabilities; see engine.PinnedGuest.
	pinnedDir   = "/dev/agentbox"
	pinnedGuest = pinnedDir + "/guest"

	// cpuOvercommit is the CPU limit over the request: a sandbox mostly waits for its agent.
	cpuOvercommit = 4
	nobody        = 65534
)

func objectName(id string) string { return "agentbox-" + id }

func labels(id string) map[string]string {
	return map[string]string{sandboxLabel: id, "app.kubernetes.io/managed-by": "agentbox"}
}

// deadlineSeconds is never early, though the cluster rounds a Job's start down to the second.
func deadlineSeconds(lifetime time.Duration) int64 { return int64(math.Ceil(lifetime.Seconds())) + 1 }

// newJob makes no pod until its parallelism is raised. Unlike a suspended Job's, its deadline runs meanwhile.
func newJob(id string, pod corev1.PodSpec, startTimeout time.Duration) *batchv1.Job {
	podLabels := labels(id)
	podLabels["sidecar.istio.io/inject"] = "false" // a mesh's proxy would hold the pod's identity
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: objectName(id), Labels: labels(id), Annotations: map[string]string{createdAnnotation: time.Now().Format(time.RFC3339Nano)},
		},
		Spec: batchv1.JobSpec{
			Parallelism: new(int32(0)), Completions: new(int32(1)), BackoffLimit: new(int32(0)), TTLSecondsAfterFinished: new(int32(0)),
			ActiveDeadlineSeconds: new(deadlineSeconds(startTimeout + local.BootAllowance)),
			Template: corev1.PodTemplateSpec{Spec: pod, ObjectMeta: metav1.ObjectMeta{Labels: podLabels, Annotations: map[string]string{
				"linkerd.io/inject": "disabled", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true",
			}}},
		},
	}
}

// denyAll has both policy types and no rule.
func denyAll(id string, owner *batchv1.Job) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Name: objectName(id), Labels: labels(id),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: owner.Name, UID: owner.UID}},
		},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{sandboxLabel: id}},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		},
	}
}

// newPod runs nothing of the sandbox's image before the guest: that may have no shell, or be a stranger's.
// It holds no variable either, since many can read a pod.
func (s settings) newPod(image string, cpus float64, memoryMB int64) corev1.PodSpec {
	const volume = "guest"
	guestDir := path.Dir(wire.GuestPath)
	limits := resources(cpus, memoryMB)
	loader := corev1.Container{
		Name: loaderContainer, Image: s.image, ImagePullPolicy: s.pullPolicy, Resources: limits, WorkingDir: "/",
		Command: []string{"sh", "-c", awaitGuest}, VolumeMounts: []corev1.VolumeMount{{Name: volume, MountPath: guestDir}},
		SecurityContext: confined(nobody, nil), TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	loader.SecurityContext.ReadOnlyRootFilesystem = new(true)
	capabilities, _ := spec.GuestCapabilities()
	pod := corev1.PodSpec{
		InitContainers: []corev1.Container{loader},
		Containers: []corev1.Container{{
			Name: sandboxContainer, Image: image, ImagePullPolicy: s.pullPolicy, Resources: limits, WorkingDir: "/",
			Command:         []string{pinnedGuest, wire.LastingMode, local.BootAllowance.String()},
			VolumeMounts:    []corev1.VolumeMount{{Name: volume, MountPath: guestDir, ReadOnly: true}, {Name: volume, MountPath: pinnedDir, ReadOnly: true}},
			SecurityContext: confined(0, capabilities),
		}},
		Volumes:       []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		Hostname: "agentbox", DNSPolicy: corev1.DNSNone, DNSConfig: &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}},
		SecurityContext: &corev1.PodSecurityContext{
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			// As in Docker. The guest's DNS server needs it, and so does a user's web server.
			Sysctls: []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}},
		},
		NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
	}
	if s.runtimeClass != "" {
		pod.RuntimeClassName = &s.runtimeClass
	}
	if s.pullSecret != "" {
		pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: s.pullSecret}}
	}
	return pod
}

func confined(user int64, capabilities []string) *corev1.SecurityContext {
	kept := &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	for _, name := range capabilities {
		kept.Add = append(kept.Add, corev1.Capability(name))
	}
	return &corev1.SecurityContext{RunAsUser: &user, RunAsGroup: &user, AllowPrivilegeEscalation: new(false), Capabilities: kept}
}

func resources(cpus float64, memoryMB int64) corev1.ResourceRequirements {
	amounts := func(cpus float64) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(math.Ceil(min(cpus, maxNumber)*1000)), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(memoryMB<<20, resource.BinarySI),
		}
	}
	return corev1.ResourceRequirements{Requests: amounts(cpus / cpuOvercommit), Limits: amounts(cpus)}
}
