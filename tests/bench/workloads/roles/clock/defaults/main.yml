clock_servers: [ntp1, ntp2]
clock_ptp: false
clock_zone: UTC
