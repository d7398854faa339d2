from hmas.harness.monitoring.facts import FactSource

source = FactSource(lambda checkup: ())
