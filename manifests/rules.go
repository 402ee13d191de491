package manifests

// The rules that this package raises.
const (
	ruleNoSubscription        = "csv-without-subscription"
	ruleAmbiguousSubscription = "ambiguous-subscription"
	ruleStartingCSVDiffers    = "starting-csv-differs"
	ruleStaleFile             = "stale-file"

	ruleOrphanCSV             = "orphan-csv"
	ruleSubscriptionField     = "subscription-field"
	ruleOperatorGroupMissing  = "operator-group-missing"
	ruleOperatorGroupConflict = "operator-group-conflict"
	ruleAPIConflict           = "api-conflict"
	ruleSourceInvisible       = "source-invisible"
	ruleManualApproval        = "manual-approval"
	ruleManualNeighbour       = "manual-neighbour"
	ruleNoStartingCSV         = "no-starting-csv"
	ruleNothingToCheck        = "nothing-to-check"

	ruleUnknownPackage      = "unknown-package"
	ruleUnknownChannel      = "unknown-channel"
	ruleUnpublished         = "starting-csv-unpublished"
	ruleUnresolvable        = "resolution-fails"
	ruleUndecided           = "resolution-undecided"
	ruleDependencyElsewhere = "dependency-elsewhere"
	ruleStranded            = "stranded"
	ruleDowngrade           = "downgrade"
	ruleAutomaticUpgrades   = "automatic-upgrades"
	ruleInstallMode         = "install-mode"
	ruleSelectorMismatch    = "selector-mismatch"
	ruleImageMismatch       = "bootstrap-image"
	ruleNotAdopted          = "deployment-not-adopted"
	ruleNotChecked          = "not-checked"

	ruleExtensionField     = "extension-field"
	ruleExtensionNamespace = "extension-namespace"
	ruleExtensionConflict  = "extension-conflict"
	ruleRefused            = "olm-v1-refuses"
	ruleTie                = "olm-v1-tie"

	ruleNeedsOLM = "needs-olm"
)
