- hosts: all
  gather_facts: false
  vars: {source: "{{ playbook_dir }}/conf/alive.j2"}
  tasks:
    - note: {say: stumble, fail_on: [n1, n6]}
    - template: {src: "{{ source }}", dest: "{{ out }}/alive.{{ inventory_hostname }}"}
      when: number in [2, 5]
