- hosts: n1:n6
  gather_subset: ["!all", "!min", platform]
  tasks:
    - note: {say: read, value: "{{ hostvars.n1.ansible_system }} {{ hostvars.n6.ansible_facts.system }}"}
