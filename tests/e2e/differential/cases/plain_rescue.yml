- hosts: all
  gather_facts: false
  tasks:
    - block:
        - note: {say: try, fail_on: [n1, n6]}
        - note: {say: rest}
      rescue:
        - note: {say: rescue, value: "{{ ansible_failed_result.msg }}", fail_on: [n6]}
      always:
        - note: {say: always}
    - note: {say: done}
