out: "{{ playbook_dir }}/out"
ansible_remote_tmp: "{{ playbook_dir }}/tmp"
ansible_async_dir: "{{ playbook_dir }}/async"
# Reads other hosts, though no task that uses it says so.
peer_colours: "{{ groups.db | map('extract', hostvars, 'colour') | list }}"
label: "host-{{ number }}"
labels: ["{{ label }}", "{{ colour | default(0) }}"]
