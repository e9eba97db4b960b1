init_system: systemd
