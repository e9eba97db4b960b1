# args: -e '{"ansible_python_interpreter": "{{ python | default(\"/usr/bin/python3\") }}"}'
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {python: "/usr/bin/env ROLE=db /usr/bin/python3"}
      when: number == 6
    - shell: echo "$ROLE"
      delegate_to: n6
      register: role
      when: number == 1
    - note: {say: role, value: "{{ role.stdout | default('') }}"}
