package status

// cause is one thing that a check can find. Its name and origin make a
// condition's reason, and causes that are mended alike share a rule. All three
// are permanent.
type cause struct {
	rule   string
	origin Origin
	name   string
}

func newCause(rule string, origin Origin, name string) *cause { return &cause{rule, origin, name} }

// The Subscription and its catalog.
var (
	installing           = newCause("olm-in-progress", OriginOLM, "Installing")
	upgrading            = newCause("olm-in-progress", OriginOLM, "Upgrading")
	uninstalling         = newCause("olm-in-progress", OriginOLM, "Uninstalling")
	resolutionOutdated   = newCause("olm-in-progress", OriginOLM, "ResolutionOutdated")
	unpacking            = newCause("olm-in-progress", OriginCatalog, "Unpacking")
	unpackFailed         = newCause("unpack-failed", OriginCatalog, "UnpackFailed")
	sourceUnhealthy      = newCause("source-unhealthy", OriginCatalog, "SourceUnhealthy")
	otherSourceUnhealthy = newCause("source-unhealthy", OriginCatalog, "OtherSourceUnhealthy")
	resolutionError      = newCause("source-unhealthy", OriginCatalog, "ResolutionError")
	deprecated           = newCause("subscription-deprecated", OriginCatalog, "Deprecated")
	orphanCSV            = newCause("orphan-csv", OriginConfig, "OrphanCSV")
	startingCSVMissing   = newCause("starting-csv-unpublished", OriginCatalog, "StartingCSVMissing")
	packageMissing       = newCause("unknown-package", OriginCatalog, "PackageMissing")
	channelMissing       = newCause("unknown-channel", OriginCatalog, "ChannelMissing")
	unsatisfiable        = newCause("resolution-fails", OriginCatalog, "Unsatisfiable")
	undecided            = newCause("resolution-undecided", OriginCatalog, "ResolutionUndecided")
	stranded             = newCause("stranded", OriginCatalog, "Stranded")
	upgradesRemain       = newCause("upgrades-remain", OriginCatalog, "UpgradesRemain")
)

// The InstallPlan.
var (
	approvalRequired     = newCause("approval-required", OriginConfig, "ApprovalRequired")
	installPlanFailed    = newCause("install-plan-failed", OriginOLM, "InstallPlanFailed")
	installPlanMissing   = newCause("install-plan-failed", OriginOLM, "InstallPlanMissing")
	upgradeFailed        = newCause("install-plan-failed", OriginOLM, "UpgradeFailed")
	operatorGroupInvalid = newCause("operator-group-invalid", OriginConfig, "OperatorGroupInvalid")
)

// The CSV.
var (
	notInstalled       = newCause("not-installed", OriginOLM, "NotInstalled")
	csvMissing         = newCause("not-installed", OriginOLM, "CSVMissing")
	upgradeBlocked     = newCause("upgrade-blocked", OriginOperator, "UpgradeBlocked")
	requirementsNotMet = newCause("csv-failed", OriginConfig, "RequirementsNotMet")
	ownerConflict      = newCause("csv-failed", OriginConfig, "OwnerConflict")
	invalidBundle      = newCause("csv-failed", OriginCatalog, "InvalidBundle")
	applyFailed        = newCause("csv-failed", OriginKubernetes, "ApplyFailed")
	installFailed      = newCause("csv-failed", OriginOperator, "InstallFailed")
	unhealthy          = newCause("csv-failed", OriginOperator, "Unhealthy")
	csvFailed          = newCause("csv-failed", OriginOLM, "CSVFailed")
	unknownState       = newCause("unknown-state", OriginOLM, "UnknownState")
)

// ClusterExtensions and ClusterCatalogs, which share the other causes too.
var (
	extensionFailed      = newCause("extension-failed", OriginOLM, "ExtensionFailed")
	invalidConfiguration = newCause("extension-failed", OriginConfig, "InvalidConfiguration")
	crdUnsafe            = newCause("extension-failed", OriginCatalog, "CRDUnsafe")
	notServing           = newCause("source-unhealthy", OriginCatalog, "NotServing")
	catalogDisabled      = newCause("source-unhealthy", OriginConfig, "CatalogDisabled")
)

// Deployments and pods.
var (
	notAdopted               = newCause("not-adopted", OriginOLM, "NotAdopted")
	deploymentMissing        = newCause("operator-down", OriginOLM, "DeploymentMissing")
	noPodsAvailable          = newCause("operator-down", OriginOperator, "NoPodsAvailable")
	scaledToZero             = newCause("operator-down", OriginConfig, "ScaledToZero")
	generationNotObserved    = newCause("rollout-in-progress", OriginKubernetes, "GenerationNotObserved")
	podsOnOldImage           = newCause("rollout-in-progress", OriginKubernetes, "PodsOnOldImage")
	rollingOut               = newCause("rollout-in-progress", OriginKubernetes, "RollingOut")
	replicaMismatch          = newCause("rollout-in-progress", OriginKubernetes, "ReplicaMismatch")
	waitingForPods           = newCause("rollout-in-progress", OriginKubernetes, "WaitingForPods")
	paused                   = newCause("rollout-halted", OriginKubernetes, "Paused")
	progressDeadlineExceeded = newCause("rollout-halted", OriginKubernetes, "ProgressDeadlineExceeded")
	replicaFailure           = newCause("rollout-halted", OriginKubernetes, "ReplicaFailure")
	imageRewritten           = newCause("image-rewritten", OriginKubernetes, "ImageRewritten")
	podsUnavailable          = newCause("pod-failing", OriginOperator, "PodsUnavailable")
	crashLooping             = newCause("pod-failing", OriginOperator, "CrashLooping")
	imagePullFailed          = newCause("pod-failing", OriginKubernetes, "ImagePullFailed")
	unschedulable            = newCause("pod-failing", OriginKubernetes, "Unschedulable")
	containerConfig          = newCause("pod-failing", OriginConfig, "ContainerConfig")
)

// Operands.
var (
	operandNotFound    = newCause("operand-not-ready", OriginOperand, "NotFound")
	operandNotReady    = newCause("operand-not-ready", OriginOperand, "NotReady")
	operandStale       = newCause("operand-not-ready", OriginOperand, "Stale")
	operandProgressing = newCause("operand-not-ready", OriginOperand, "Progressing")
	operandDegraded    = newCause("operand-failed", OriginOperand, "Degraded")
	operandFailed      = newCause("operand-failed", OriginOperand, "Failed")
)

// What olmgraph was given or asked.
var (
	badProbe        = newCause("bad-probe", OriginInput, "BadProbe")
	notObserved     = newCause("not-observed", OriginInput, "NotObserved")
	catalogMismatch = newCause("catalog-mismatch", OriginInput, "CatalogMismatch")
	wrongVersion    = newCause("wrong-version", OriginOLM, "WrongVersion")
)

// A stall takes the origin of what is awaited.
var (
	stalled = newCause("stalled", OriginOLM, "Stalled")
)

// graced are the causes that may be only notes during the grace period.
var graced = []*cause{
	sourceUnhealthy, resolutionError, operatorGroupInvalid, requirementsNotMet, unhealthy, deploymentMissing,
	podsUnavailable, crashLooping, imagePullFailed, unschedulable, containerConfig,
	unpackFailed, applyFailed, invalidBundle, crdUnsafe, extensionFailed,
}
