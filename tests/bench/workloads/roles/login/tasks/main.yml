- name: Check the share of each user
  assert: {that: "login_cpu_share >= 100", quiet: true}
- name: Limit each user
  lineinfile: {path: "{{ base }}/user.slice", line: "CPUQuota={{ login_cpu_share }}%", create: true, mode: "0644"}
- name: Offer a desktop
  command: "echo desktop"
  when: login_desktop
- name: Show the notice
  command: "echo {{ login_notice }}"
  when: login_notice | length > 0
- name: Say that the node is open
  debug: {msg: "open to {{ may_log_in | join(', ') }}"}
