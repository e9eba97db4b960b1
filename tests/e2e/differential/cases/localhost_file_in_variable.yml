- hosts: all
  gather_facts: false
  vars: {key: "{{ lookup('file', 'out/munge.key') }}"}
  tasks:
    - shell: "sleep 1; echo secret > {{ playbook_dir }}/out/munge.key"
      connection: local
      when: number == 1
    - note: {say: read, value: "{{ key }}"}
