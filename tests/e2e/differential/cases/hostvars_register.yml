- hosts: all
  gather_facts: false
  tasks:
    - note: {say: measure, value: "{{ number * 10 }}", fail_on: [n4]}
      register: measured
    - note:
        say: read
        value: "{{ ansible_play_hosts_all | map('extract', hostvars, ['measured', 'value']) | list }}"
