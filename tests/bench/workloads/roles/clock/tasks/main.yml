- name: Check the time servers
  assert: {that: "clock_servers | length > 1", quiet: true}
- name: Pick the nearer server
  set_fact:
    clock_server: "{{ clock_servers[rack | int % 2] }}"
- name: Set the time zone
  command: "echo zone {{ clock_zone }}"
  when: clock_zone != 'UTC'
- name: Start PTP
  command: "echo ptp4l"
  when: clock_ptp
- name: Register with SMF
  command: "echo svcadm"
  when: init_system == 'smf'
- name: Serve time to the rack
  command: "echo allow"
  when: "'timeservers' in group_names"
- name: Name the time server
  lineinfile: {path: "{{ base }}/chrony.conf", line: "server {{ clock_server }} iburst", create: true, mode: "0644"}
