- hosts: all
  gather_facts: false
  vars: {part: alive}
  tasks:
    - note: {say: stumble, fail_on: [n1, n6]}
    - note: {say: count, value: "{{ lookup('template', 'assembled.j2') }}"}
