package manifests

// The rules that this package raises.
const (
	ruleNoSubscription        = "csv-without-subscription"
	ruleAmbiguousSubscription = "ambiguous-subscription"
	ruleStartingCSVDiffers    = "starting-csv-differs"
	ruleStaleFile             = "stale-file"
)
