accelerator_count: 4
accelerator_mig: false
accelerator_power_cap: 0
