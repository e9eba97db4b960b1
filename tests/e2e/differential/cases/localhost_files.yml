- hosts: all
  gather_facts: false
  tasks:
    - note: {say: wait}
    - shell: "echo {{ number }} > {{ playbook_dir }}/out/part.{{ inventory_hostname }}"
      delegate_to: localhost
      when: number in [1, 6]
    - note: {say: read, value: "{{ lookup('file', out ~ '/part.n1', out ~ '/part.n6') }}"}
