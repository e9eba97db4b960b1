# config: [inventory]
# config: host_pattern_mismatch = error
- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: made}
- hosts: made
  gather_facts: false
  tasks:
    - note: {say: done}
