- hosts: all
  gather_facts: false
  vars_files: ["{{ playbook_dir }}/vars/alive.yml"]
  tasks:
    - note: {say: stumble, fail_on: [n1, n6]}
    - note: {say: count, value: "{{ alive }}"}
