health_burn_in: false
health_exporters: [node]
health_syslog: ""
health_firmware: false
