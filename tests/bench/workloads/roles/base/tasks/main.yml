- name: Gather minimal facts
  setup: {gather_subset: ['!all', '!min', distribution]}
- name: Check the system
  assert: {that: "ansible_facts.distribution is defined", quiet: true}
- name: Load the settings of the system
  include_vars: {file: "{{ 'illumos' if ansible_facts.os_family == 'Solaris' else 'linux' }}.yml"}
- name: Derive the number
  set_fact:
    node_number: "{{ inventory_hostname | regex_search('[0-9]+$') | int }}"
- name: Derive the rack
  set_fact:
    rack: "{{ node_number | int // 32 }}"
- name: Derive the slot
  set_fact:
    slot: "{{ node_number | int % 32 }}"
- name: Refuse a node in repair
  fail: {msg: "in repair"}
  when: inventory_hostname in in_repair
- name: Create the configuration folder
  file: {path: "{{ base }}", state: directory, mode: "0755"}
- name: Merge the kernel settings
  set_fact:
    sysctl: "{{ base_sysctl | combine(site_sysctl) }}"
- name: Write the kernel settings
  template: {src: sysctl.conf.j2, dest: "{{ base }}/sysctl.conf", mode: "0644"}
  notify: Reload the kernel settings
- name: Set the proxy
  command: "echo proxy {{ base_proxy }}"
  when: base_proxy | length > 0
- name: Turn swap on
  command: "echo swapon"
  when: base_swap
- name: Reserve memory for kdump
  command: "echo kdump"
  when: base_kdump
- name: Harden the node
  import_tasks: harden.yml
  when: base_hardened
- name: Say where the node is
  debug: {msg: "rack {{ rack }} slot {{ slot }}"}
