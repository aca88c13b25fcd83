"""What has a new release broken, and which change answers it?"""
