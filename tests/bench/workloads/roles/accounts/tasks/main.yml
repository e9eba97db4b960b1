- name: Check the directory service
  assert: {that: "accounts_directory in ['files', 'ldap', 'ad']", quiet: true}
- name: Check the administrators
  assert: {that: "item is match('[a-z]+$')", quiet: true}
  loop: "{{ accounts_admins }}"
- name: List who may log in
  set_fact:
    may_log_in: "{{ accounts_admins + (['users'] if 'frontend' in group_names else []) }}"
- name: Join LDAP
  command: "echo ldap"
  when: accounts_directory == 'ldap'
- name: Join Active Directory
  command: "echo realm"
  when: accounts_directory == 'ad'
- name: Fetch the keytab
  command: "echo keytab"
  when: accounts_directory != 'files'
- name: Remove old accounts
  command: "echo remove {{ item }}"
  when: item not in accounts_admins
  loop: "{{ accounts_removed }}"
- name: Ask for a second factor
  command: "echo otp"
  when: accounts_two_factor
- name: Refuse to lock everybody out
  fail: {msg: "nobody may log in"}
  when: may_log_in | length == 0
- name: Say who may log in
  debug: {msg: "{{ may_log_in | join(', ') }}"}
