init_system: smf
