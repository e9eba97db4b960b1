accounts_directory: files
accounts_admins: [ada, bo, cy]
accounts_removed: []
accounts_two_factor: false
