"""What has a new release broken here, and which change answers that?"""
